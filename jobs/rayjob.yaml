# A batch on Kubernetes, with the KubeRay operator 1.6 or later:  kubectl apply -f jobs/rayjob.yaml
#
# Replace the image by one that has ray[default], wget and hgsfi-dist. Only the head mounts the results, and the
# claim outlives the cluster, so a retry does only what is missing.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hgsfi-results
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: hgsfi
spec:
  entrypoint: python -m hgsfi_dist +suite=thesis runs=1000 out=/results/thesis cluster.address=auto
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: { mode: token }
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: { num-cpus: "0" } # the head's cores are for the driver
      template:
        spec:
          securityContext: { fsGroup: 100 } # lets the user of Ray's images write to the volume
          containers:
            - name: ray-head
              image: &image hgsfi-dist:0.1.0
              resources:
                requests: &head { cpu: "2", memory: 4Gi }
                limits: *head
              volumeMounts:
                - { name: results, mountPath: /results }
          volumes:
            - name: results
              persistentVolumeClaim: { claimName: hgsfi-results }
    workerGroupSpecs:
      - groupName: runs
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: *image
                resources:
                  requests: &worker { cpu: "8", memory: 8Gi }
                  limits: *worker
