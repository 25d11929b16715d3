"""The models that the DMN is compared with."""
