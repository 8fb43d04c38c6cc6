// Package lab holds only tests. They drive the real binary against real verbs, in QEMU
// guests with Soft-RoCE, and against a real subnet manager on ibsim. docs/lab.md describes them.
package lab
