"""The time of texture synthesis and of its features on one core, beside peers."""
