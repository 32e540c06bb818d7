"""One reader a format. Containers hand their entries back to `dispatch`."""
