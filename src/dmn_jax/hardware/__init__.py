"""Cores, devices, memory pages and compiled programs."""
