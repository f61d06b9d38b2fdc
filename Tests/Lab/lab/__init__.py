"""Test hosts with real Linux Bluetooth and mDNS stacks. See docs/testing.md."""
