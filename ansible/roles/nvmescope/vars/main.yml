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
