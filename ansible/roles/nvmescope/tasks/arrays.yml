- name: Plan the arrays
  ansible.builtin.command:
    argv: "{{ _nvmescope_create + ['--dry-run'] }}"
  register: nvmescope_plan
  check_mode: false
  changed_when: nvmescope_probe is skipped and nvmescope_plan.stdout is search('"changed":true')

# nvmescope_wipe tends to stay in an inventory. After the node's system has been installed anew, it
# would name the drives of the arrays that this role built.
- name: Check the token
  ansible.builtin.assert:
    that: ((nvmescope_token | string | lower == plan.token) if nvmescope_token else (members | length == 0))
    fail_msg: >-
      {{ members | join(' ') }} Review the plan with '{{ _nvmescope_create | reject('eq', '--json') | map('quote') | join(' ') }} --dry-run',
      and put its token in nvmescope_token.
    quiet: true
  vars:
    plan: "{{ nvmescope_plan.stdout | from_json }}"
    members: "{{ plan.findings | selectattr('id', 'eq', 'data-given-up') | map(attribute='evidence') | select('search', '_member') | list }}"
  when: plan.changed

# Once create has finished, no later run could tell.
- name: Remember to update the initramfs
  when:
    - (nvmescope_plan.stdout | from_json).changed
    - (nvmescope_plan.stdout | from_json).findings | selectattr('id', 'eq', 'initramfs') | list | length > 0
    - nvmescope_probe is not skipped
  block:
    - name: Make the state directory
      ansible.builtin.file:
        path: "{{ _nvmescope_initramfs_marker | dirname }}"
        state: directory
        mode: "0700"

    - name: Mark the initramfs as outdated
      ansible.builtin.copy:
        dest: "{{ _nvmescope_initramfs_marker }}"
        content: ""
        mode: "0600"

- name: Create the arrays
  ansible.builtin.command:
    argv: "{{ _nvmescope_create + ['--token', (nvmescope_plan.stdout | from_json).token] }}"
  register: nvmescope_creation
  changed_when: nvmescope_creation.stdout is search('"changed":true')
  when: nvmescope_probe is not skipped and (nvmescope_plan.stdout | from_json).changed

- name: Copy mdadm.conf to the initramfs
  ansible.builtin.command:
    argv: ["{{ _nvmescope_update_initramfs }}", -u]
    removes: "{{ _nvmescope_initramfs_marker }}"

- name: Mark the initramfs as up to date
  ansible.builtin.file:
    path: "{{ _nvmescope_initramfs_marker }}"
    state: absent
