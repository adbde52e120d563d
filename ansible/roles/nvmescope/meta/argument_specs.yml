argument_specs:
  main:
    short_description: Takes a node from blank drives to built, tuned, exported, filtered and monitored
    options:
      nvmescope_program:
        description: The command, which must be installed on the node with its systemd units.
        type: str
      nvmescope_drives:
        description: The drives for the arrays, by names that outlast a boot, such as those in /dev/disk/by-id.
        type: list
        elements: str
        required: true
      nvmescope_array_name:
        description: The arrays are named after it, as data0, data1.
        type: str
      nvmescope_array_options:
        description: More options for 'array create', such as --spares=2.
        type: list
        elements: str
      nvmescope_wipe:
        description: Those of the drives whose data may be erased, each by its name in /dev/disk/by-id. Any other drive must be blank.
        type: list
        elements: str
      nvmescope_token:
        description: The token of a plan that you have reviewed. It is needed to erase a member of an array.
        type: str
      nvmescope_tune_options:
        description: Options for 'tune apply', such as --huge-pages=512x2M.
        type: list
        elements: str
      nvmescope_nqn:
        description: The subsystem that exports the arrays. Without it they get XFS, and are mounted on the node.
        type: str
      nvmescope_listen:
        description: The node's addresses for the export, each with an optional port.
        type: list
        elements: str
      nvmescope_hosts:
        description: The initiators. Any other is removed from the export.
        type: list
        elements: dict
        options:
          nqn:
            description: Its host NQN.
            type: str
            required: true
          addresses:
            description: Its addresses or prefixes, for the filter.
            type: list
            elements: str
          dhchap_key:
            description: Its key, from 'nvme gen-dhchap-key'.
            type: str
          dhchap_ctrl_key:
            description: The key by which the node proves itself to it.
            type: str
          tls_key:
            description: Its key, from 'nvme gen-tls-key'. If one host has such a key, each must.
            type: str
      nvmescope_export_options:
        description: More options for 'fabric export', such as --no-discovery.
        type: list
        elements: str
      nvmescope_cut:
        description: Remove a host, an address or an array even if that ends a host's connections.
        type: bool
      nvmescope_rekey:
        description: Change the keys of hosts that stay connected.
        type: bool
      nvmescope_filter:
        description: Whether the filter admits only the hosts' addresses.
        type: bool
      nvmescope_filter_interfaces:
        description: The interfaces to filter on.
        type: list
        elements: str
      nvmescope_filter_options:
        description: More options for 'filter attach', such as --tc.
        type: list
        elements: str
      nvmescope_exporter:
        description: Whether to run the Prometheus exporter.
        type: bool
      nvmescope_exporter_settings:
        description: The settings of /etc/nvmescope/export.conf. If there are none, the file is left alone.
        type: dict
      nvmescope_scrub:
        description: Whether the monthly check of the arrays is enabled. If it is not set, the timer is left alone.
        type: bool
