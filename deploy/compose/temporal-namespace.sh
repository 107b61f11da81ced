# Makes the namespace, once Temporal answers.
for _ in $(seq 60); do
  temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace default --retention 72h && exit 0
  sleep 2
done
exit 1
