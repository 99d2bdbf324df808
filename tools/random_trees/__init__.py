"""Seeded random kustomization trees, as untidy as real repositories.

`tree` lays out layers and components. Each `layer.Layer` keeps a rough model of its
objects, so that most patches, replacements and vars name things that exist. Everything
is made as Python data, which `writer` spells in random YAML styles.
"""

from .tree import TOP, generate

__all__ = ["TOP", "generate"]
