"""Pictures: opening them, drawing on them, and turning them into tensors."""
