- name: Restart nvmescope's exporter
  ansible.builtin.systemd:
    name: nvmescope-export.service
    state: restarted
