# The analyzer, such as tls://head:4222, or the servers of an external NATS, separated by commas. It must be given.
rdmawatch_nats: ""

# The node's name, as it was enrolled.
rdmawatch_node: "{{ inventory_hostname_short }}"

# On the control host: the folder that `rdmawatch enroll` wrote, and this node's file in it.
rdmawatch_credentials: "{{ lookup('ansible.builtin.env', 'PWD') }}/credentials"
rdmawatch_credential: "{{ rdmawatch_credentials }}/{{ rdmawatch_node }}.creds"

# On the control host: a deb or an rpm. Without one, the package comes from the nodes' repositories.
rdmawatch_package: ""

# More for config.yaml, such as {trusted_log: [/var/log/opensm.log]}.
rdmawatch_settings: {}

# Where the node's / is. With another, such as an image's, also give --skip-tags package,service.
rdmawatch_root: ""
