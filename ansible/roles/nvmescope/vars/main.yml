_nvmescope_dry_run: "{{ ['--dry-run'] if nvmescope_probe is skipped else [] }}"

_nvmescope_create: >-
  {{ [nvmescope_program, 'array', 'create', '--json', '--name', nvmescope_array_name]
     + nvmescope_drives
     + nvmescope_wipe | map('regex_replace', '^', '--wipe=') | list
     + (['--no-fs'] if nvmescope_nqn else [])
     + nvmescope_array_options }}

# export's option for each kind of key that any host has.
_nvmescope_key_options: >-
  {{ (['dhchap-key'] if nvmescope_hosts | selectattr('dhchap_key', 'defined') | list else [])
     + (['dhchap-ctrl-key'] if nvmescope_hosts | selectattr('dhchap_ctrl_key', 'defined') | list else [])
     + (['tls-key'] if nvmescope_hosts | selectattr('tls_key', 'defined') | list else []) }}
_nvmescope_key_prefix: /var/lib/nvmescope/{{ nvmescope_array_name }}-

_nvmescope_policy: /var/lib/nvmescope/fabric-policy.ini

_nvmescope_update_initramfs: /usr/sbin/update-initramfs
_nvmescope_initramfs_marker: /var/lib/nvmescope/initramfs-outdated

# A boot may give an array another name. The dry run of a new array does not have its final UUID.
_nvmescope_array_nodes: >-
  {{ (nvmescope_creation.stdout | default(nvmescope_plan.stdout) | from_json).arrays | map(attribute='uuid') | map('replace', '-', '')
     | map('regex_replace', '^(.{8})(.{8})(.{8})(.{8})$', '/dev/disk/by-id/md-uuid-\1:\2:\3:\4') | list }}
