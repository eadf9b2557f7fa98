# Prometheus alert rules for `crumbs serve --listen`. They expect a scrape job named crumbs.
groups:
  - name: crumbs
    rules:
      - alert: CrumbsDown
        expr: up{job="crumbs"} == 0 or absent(up{job="crumbs"}) or crumbs_up == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: crumbs is not running, or cannot read its database or inbox, so nothing is purged
          description: See `journalctl -u crumbs`.

      - alert: CrumbsNotCompliant
        expr: crumbs_compliant == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Location data is overdue, purging has stopped, or a fault is open
          description: Run `crumbs status`, which says what to do.

      - alert: CrumbsFaultOpen
        expr: crumbs_faults_open > 0
        labels: {severity: critical}
        annotations:
          summary: The database was changed outside crumbs, and every report fails until the incident is closed
          description: Run `crumbs incident list`.

      # Well within the default grace period of 25 hours.
      - alert: CrumbsJobFailing
        expr: crumbs_last_failed{task=~"run|purge"} == 1
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.task }} has been failing for three hours
          description: See `journalctl -u crumbs`.

      - alert: CrumbsRunMissed
        expr: time() - crumbs_last_end_timestamp_seconds{task="run"} > 26 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No nightly run has ended for over a day
          description: Check run-schedule, and whether a run is stuck.

      - alert: CrumbsNothingArrives
        expr: time() - crumbs_last_arrival_timestamp_seconds > 4 * 86400
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: No import has brought anything new for days
          description: Check whatever uploads to the inbox.

      # People on leave are silent too. In a large fleet, compare with a share of crumbs_employees.
      - alert: CrumbsPhonesSilent
        expr: crumbs_phones_silent > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "Phones that have stopped reporting: {{ $value }}"
          description: Run `crumbs list --silent-for 3d`.

      - alert: CrumbsPhonesKeepExpired
        expr: crumbs_phones_keep_expired > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "Phones that keep days past their expiry: {{ $value }}"
          description: Run `crumbs list --keeps-expired`.

      - alert: CrumbsFilesFailed
        expr: crumbs_files_failed > 0
        labels: {severity: warning}
        annotations:
          summary: "Files that could not be imported: {{ $value }}"
          description: The reason lies beside each in the inbox's failed/ folder.

      - alert: CrumbsInboxUnseen
        expr: crumbs_inboxes_unseen > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: The database has an inbox that this host cannot see, and so cannot sweep
          description: Check its mount. Drop this rule if other hosts have inboxes of their own.
