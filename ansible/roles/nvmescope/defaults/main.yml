# meta/argument_specs.yml describes each of these.
nvmescope_program: nvmescope

nvmescope_drives: []
nvmescope_array_name: data
nvmescope_array_options: []
nvmescope_wipe: []
nvmescope_token: ""

nvmescope_tune_options: []

nvmescope_nqn: ""
nvmescope_listen: []
nvmescope_hosts: []
nvmescope_export_options: []
nvmescope_cut: false
nvmescope_rekey: false

nvmescope_filter: true
nvmescope_filter_interfaces: []
nvmescope_filter_options: []

nvmescope_exporter: true
nvmescope_exporter_settings: {}
