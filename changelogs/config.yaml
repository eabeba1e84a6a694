---
title: corepin.htcondor
changes_file: changelog.yaml
changes_format: combined
notesdir: fragments
keep_fragments: false
ignore_other_fragment_extensions: true
output:
  - file: CHANGELOG.md
    format: md
changelog_nice_yaml: true
prelude_section_name: release_summary
prelude_section_title: Release Summary
sections:
  - [major_changes, Major Changes]
  - [minor_changes, Minor Changes]
  - [breaking_changes, Breaking Changes]
  - [deprecated_features, Deprecated Features]
  - [removed_features, Removed Features]
  - [security_fixes, Security Fixes]
  - [bugfixes, Bugfixes]
