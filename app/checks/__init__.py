"""Is this rig fit for an exam? The rules, and the measurements that they judge."""
