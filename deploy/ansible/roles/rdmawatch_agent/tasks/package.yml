- name: Install it from the repositories
  ansible.builtin.package:
    name: rdmawatch
  when: rdmawatch_package | length == 0

- name: Install it from a file
  when: rdmawatch_package | length > 0
  vars:
    copied: /var/cache/rdmawatch{{ rdmawatch_package | splitext | last }}
  block:
    - name: Copy the file
      ansible.builtin.copy:
        src: "{{ rdmawatch_package }}"
        dest: "{{ copied }}"
        mode: "0644"

    - name: Install the deb
      ansible.builtin.apt:
        deb: "{{ copied }}"
      when: copied.endswith(".deb")

    - name: Install the rpm
      ansible.builtin.dnf:
        name: "{{ copied }}"
        disable_gpg_check: true
      when: copied.endswith(".rpm")
