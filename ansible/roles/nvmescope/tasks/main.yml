- name: Check the variables
  ansible.builtin.assert:
    that: nvmescope_checks | rejectattr('ok') | list | length == 0
    fail_msg: "{{ nvmescope_checks | rejectattr('ok') | map(attribute='why') | join(' ') }}"
    quiet: true
  vars:
    nvmescope_checks:
      - ok: "{{ nvmescope_wipe | reject('match', '/dev/disk/by-id/[^,/]+$') | list | length == 0 }}"
        why: Each item of nvmescope_wipe must be one name in /dev/disk/by-id. Other names can pass to another drive.
      # An option can be abbreviated.
      - ok: "{{ (nvmescope_drives + nvmescope_array_options) | select('match', '--(wi|t)') | list | length == 0 }}"
        why: Use nvmescope_wipe and nvmescope_token instead of those options.
      - ok: "{{ not (nvmescope_nqn and nvmescope_filter | bool) or nvmescope_filter_interfaces | length > 0 }}"
        why: Name the storage network's interfaces in nvmescope_filter_interfaces, or set nvmescope_filter to false.
      - ok: "{{ not (nvmescope_nqn and nvmescope_filter | bool) or nvmescope_hosts | rejectattr('addresses', 'defined') | list | length == 0 }}"
        why: Each of nvmescope_hosts needs its addresses, or the filter would refuse it.
      - ok: "{{ not nvmescope_nqn or (nvmescope_hosts | length > 0 and nvmescope_listen | length > 0) }}"
        why: An export needs nvmescope_hosts and nvmescope_listen.

# ansible_check_mode knows only of --check, and not of the keyword check_mode on a play or a block.
- name: Find out whether this is check mode
  ansible.builtin.raw: "true"
  register: nvmescope_probe
  changed_when: false

- name: Build the arrays
  ansible.builtin.import_tasks: arrays.yml

- name: Tune the node
  ansible.builtin.command:
    argv: "{{ [nvmescope_program, 'tune', 'apply', '--json', '--persist'] + nvmescope_tune_options + _nvmescope_dry_run }}"
  register: nvmescope_tuning
  check_mode: false
  changed_when: nvmescope_tuning.stdout is search('"changed":true')

- name: Export the arrays
  ansible.builtin.import_tasks: export.yml
  when: nvmescope_nqn | length > 0

- name: Monitor the node
  ansible.builtin.import_tasks: monitoring.yml

- name: Show the warnings
  ansible.builtin.debug:
    msg: "{{ nvmescope_warnings }}"
  vars:
    nvmescope_warnings: >-
      {{ [nvmescope_plan, nvmescope_tuning, nvmescope_export] | selectattr('stdout', 'defined')
         | map(attribute='stdout') | map('from_json') | selectattr('findings', 'defined') | map(attribute='findings') | flatten
         | rejectattr('severity', 'eq', 'info') | map(attribute='evidence') | list
         + nvmescope_filtering.stderr_lines | default([]) }}
  when: nvmescope_warnings | length > 0
