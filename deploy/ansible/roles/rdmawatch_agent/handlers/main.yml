- name: Restart the agent
  ansible.builtin.systemd:
    name: rdmawatch-agent
    state: restarted
  when: "'service' not in ansible_skip_tags"
