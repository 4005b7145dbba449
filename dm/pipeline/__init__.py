"""Our own dialogue system: the SLU's acts go through noise to a tracker and a policy, and come back as words."""
