"""The counting methods. `counting.core.methods` says what each needs and gives."""
