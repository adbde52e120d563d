- name: Write the hosts' keys
  ansible.builtin.template:
    src: keys.j2
    dest: "{{ _nvmescope_key_prefix }}{{ item }}"
    owner: root
    mode: "0600"
  loop: "{{ _nvmescope_key_options }}"
  register: nvmescope_keys
  no_log: true
  diff: false

# In check mode, an export cannot be planned on arrays or keys that are not there yet.
- name: Export the arrays to exactly these hosts
  ansible.builtin.command:
    argv: >-
      {{ [nvmescope_program, 'fabric', 'export', '--json', '--exact', '--nqn', nvmescope_nqn]
         + _nvmescope_array_nodes
         + nvmescope_listen | map('regex_replace', '^', '--listen=') | list
         + nvmescope_hosts | map(attribute='nqn') | map('regex_replace', '^', '--host=') | list
         + (nvmescope_hosts | map(attribute='addresses') | flatten | map('regex_replace', '^', '--allow=') | list
            + nvmescope_filter_interfaces | map('regex_replace', '^', '--filter-first=') | list
            + nvmescope_filter_options | map('regex_replace', '^', '--filter-option=') | list
            if nvmescope_filter | bool else ['--no-filter'])
         + _nvmescope_key_options | map('regex_replace', '^(.+)$', '--\1=' ~ _nvmescope_key_prefix ~ '\1') | list
         + (['--cut'] if nvmescope_cut | bool else []) + (['--rekey'] if nvmescope_rekey | bool else [])
         + nvmescope_export_options + _nvmescope_dry_run }}
  register: nvmescope_export
  check_mode: false
  changed_when: nvmescope_export.stdout is search('"changed":true')
  when: not (nvmescope_probe is skipped and (nvmescope_plan is changed or nvmescope_keys is changed))

# The export has done this if it opened a port.
- name: Filter the export's ports
  ansible.builtin.command:
    argv: >-
      {{ [nvmescope_program, 'filter', 'attach', '--json', '--enforce', '--policy', _nvmescope_policy]
         + nvmescope_filter_interfaces + nvmescope_filter_options + _nvmescope_dry_run }}
  register: nvmescope_filtering
  check_mode: false
  changed_when: nvmescope_filtering.stdout is search('"changed":true')
  when:
    - nvmescope_filter | bool
    - not (nvmescope_probe is skipped and (nvmescope_export is skipped or nvmescope_export is changed))

- name: Say what check mode has not planned
  ansible.builtin.debug:
    msg: The export and its filter follow from the changes above, so they were not all planned.
  changed_when: true
  when: nvmescope_export is skipped or (nvmescope_filter | bool and nvmescope_filtering is skipped)
