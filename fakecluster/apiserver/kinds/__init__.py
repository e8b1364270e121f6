"""The strategy of each kind: its defaults, validation and deletion. As `pkg/registry` and `pkg/apis`.

There is one file or folder for each API group, except that pods have a folder beside `core`. `registry` lists the
strategies. Admission plugins are in `apiserver.admission`.
"""
