- name: Configure the exporter
  when: nvmescope_exporter | bool and nvmescope_exporter_settings | length > 0
  block:
    - name: Make the directory for the exporter's settings
      ansible.builtin.file:
        path: /etc/nvmescope
        state: directory
        mode: "0755"

    - name: Write the exporter's settings
      ansible.builtin.template:
        src: export.conf.j2
        dest: /etc/nvmescope/export.conf
        mode: "0644"
      notify: Restart nvmescope's exporter

- name: Run the exporter
  ansible.builtin.systemd:
    name: nvmescope-export.service
    enabled: true
    state: started
  when: nvmescope_exporter | bool

- name: Schedule the arrays' checks
  ansible.builtin.systemd:
    name: nvmescope-scrub.timer
    enabled: "{{ nvmescope_scrub | bool }}"
    state: "{{ 'started' if nvmescope_scrub | bool else 'stopped' }}"
  when: nvmescope_scrub is defined
