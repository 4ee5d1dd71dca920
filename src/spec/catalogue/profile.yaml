devices: {}
stacks: {}
errors: []
