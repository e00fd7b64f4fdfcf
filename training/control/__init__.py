"""The controller, which turns a reference and a policy's actions into muscle excitation."""
