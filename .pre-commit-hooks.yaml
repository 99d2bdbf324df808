- id: krustomize-check
  name: krustomize check
  description: Render every target and validate its objects.
  entry: krustomize check
  language: python
  # A generator may read a file of any name, and deleting a file can break a build too.
  always_run: true
  pass_filenames: false
