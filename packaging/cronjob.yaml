# The nightly run and the hourly purge as Kubernetes CronJobs. No cluster has run
# this file: a test runs its containers' commands, settings and user from the
# unpacked image. docs/packages.md says how to make the Secret.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: crumbs-run
spec:
  schedule: "30 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Exit codes 3 and 4 need a person, not a retry, and the next run finishes a failed one's work.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: crumbs
              image: registry.example.com/crumbs:VERSION
              args: [run, --json]
              env:
                - {name: CRUMBS_DATABASE_URL, valueFrom: {secretKeyRef: {name: crumbs, key: database-url}}}
                - {name: CRUMBS_SOURCE, value: "s3://fleet-exports/phones"}
                - {name: CRUMBS_REPORT_DIR, value: "s3://fleet-audits/crumbs"}
                - {name: CRUMBS_SIGNING_KEY, value: /etc/crumbs/signing-key.pem}
                - {name: AWS_REGION, value: eu-central-1}
                # With web identity, name a serviceAccountName in place of these two.
                - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: crumbs, key: aws-access-key-id}}}
                - {name: AWS_SECRET_ACCESS_KEY, valueFrom: {secretKeyRef: {name: crumbs, key: aws-secret-access-key}}}
              securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              resources: {requests: {cpu: "1", memory: 512Mi}, limits: {memory: 2Gi}}
              volumeMounts:
                - {name: key, mountPath: /etc/crumbs, readOnly: true}
                - {name: scratch, mountPath: /tmp}
          volumes:
            - name: key
              secret: {secretName: crumbs, defaultMode: 0440, items: [{key: signing-key.pem, path: signing-key.pem}]}
            # Large inputs are unpacked here. In memory, they never reach a node's disk.
            - name: scratch
              emptyDir: {medium: Memory, sizeLimit: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: crumbs-purge
spec:
  schedule: "5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: crumbs
              image: registry.example.com/crumbs:VERSION
              args: [purge, --json]
              env:
                # If crumbs keeps a backup in a bucket, the purge needs the AWS_* variables too.
                - {name: CRUMBS_DATABASE_URL, valueFrom: {secretKeyRef: {name: crumbs, key: database-url}}}
              securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
