galaxy_info:
  role_name: nvmescope
  description: Builds, tunes, exports, filters and monitors an NVMe storage node
  license: MIT
  min_ansible_version: "2.14"
allow_duplicates: true
dependencies: []
