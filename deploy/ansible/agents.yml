# Rolls out agents to the inventory's group "compute". docs/setup.md shows how to run it.
- name: Run an rdmawatch agent on every node
  hosts: compute
  become: true
  gather_facts: false
  roles: [rdmawatch_agent]
