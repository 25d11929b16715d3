"""The modules that let a DMN point at a span of real text."""
