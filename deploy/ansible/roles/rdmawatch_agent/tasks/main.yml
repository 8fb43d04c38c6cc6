- name: Look for an analyzer
  ansible.builtin.stat:
    path: "{{ rdmawatch_root }}/var/lib/rdmawatch/analyzer"
  register: rdmawatch_analyzer

- name: Refuse a host that has one
  ansible.builtin.fail:
    msg: This host has an analyzer, whose settings would be overwritten. Leave it out.
  when: rdmawatch_analyzer.stat.exists

- name: Insist on an address
  ansible.builtin.fail:
    msg: Set rdmawatch_nats, such as to tls://head:4222.
  when: rdmawatch_nats | length == 0

- name: Insist on a credential
  ansible.builtin.fail:
    msg: There is no {{ rdmawatch_credential }}. Run rdmawatch enroll {{ rdmawatch_node }}.
  when: rdmawatch_credential is not file

- name: Install the package
  ansible.builtin.import_tasks: package.yml
  tags: package

- name: Copy the node's credential
  ansible.builtin.copy:
    src: "{{ rdmawatch_credential }}"
    dest: "{{ rdmawatch_root }}/etc/rdmawatch/node.creds"
    mode: "0600"
  diff: false
  notify: Restart the agent

- name: Write the settings
  ansible.builtin.copy:
    content: "{{ settings | combine(rdmawatch_settings) | to_nice_yaml }}"
    dest: "{{ rdmawatch_root }}/etc/rdmawatch/config.yaml"
    mode: "0640"
    validate: env RDMAWATCH_CREDS={{ rdmawatch_root }}/etc/rdmawatch/node.creds rdmawatch config check --config %s
  vars:
    settings:
      node: "{{ rdmawatch_node }}"
      nats: "{{ rdmawatch_nats }}"
      creds: /etc/rdmawatch/node.creds
  notify: Restart the agent

- name: Start the agent, now and at boot
  ansible.builtin.systemd:
    name: rdmawatch-agent
    enabled: true
    state: started
  tags: service
