"""One study's server: the application, its transports, and the process that runs them."""
