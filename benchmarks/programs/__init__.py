"""Small programs that are timed as peers. Each runs on its own, in its library's environment."""
