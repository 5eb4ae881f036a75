"""From one object's points to its class and parts."""
