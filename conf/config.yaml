# Hydra composes a suite and a sweep from here. The settings themselves are listed in docs/settings.md.
defaults:
  - suite: null
  - sweep: null
  - _self_
