# An Ansible play that brings cluster.yaml, and the files that it names, to each control plane in turn.
- name: Configure the control planes
  hosts: control_plane
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Make the audit policy's directory
      ansible.builtin.file:
        path: /etc/kubernetes/audit
        state: directory
        mode: '0700'

    - name: Copy the audit policy
      ansible.builtin.copy:
        src: audit-policy.yaml
        dest: /etc/kubernetes/audit/policy.yaml
        mode: '0600'

    - name: Apply cluster.yaml
      ansible.builtin.command:
        cmd: kubeadm-patcher apply -f - --restart -o json {{ '--dry-run' if ansible_check_mode else '' }}
        stdin: "{{ lookup('ansible.builtin.file', 'cluster.yaml') }}"
      check_mode: false
      register: result
      changed_when: (result.stdout | from_json).changes | length > 0
      # 3 is about the next upgrade or reboot, and no reason to leave the other nodes behind.
      failed_when: result.rc not in [0, 3]
