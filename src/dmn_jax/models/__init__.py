"""The networks. Each room's `config` describes its parts, and loads no JAX until one is built."""
