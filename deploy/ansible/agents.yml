# Rolls out agents to the inventory's group "compute". Give --become unless you log in as root. See docs/setup.md.
- name: Run an rdmawatch agent on every node
  hosts: compute
  gather_facts: false
  roles: [rdmawatch_agent]
