# Numbers from a program's output become columns: here, how well gzip packs at each level.
#   smeter campaign run extract.yaml
steps:
  - name: input          # on this machine, before any job
    local: true
    shell: seq 300000 > {output}/numbers.txt

  - name: gzip           # in order, as steps of one allocation
    series: true
    warmups: 1
    perf: task-clock
    parameters:
      level: [1, 6, 9]
    shell: echo packed $(gzip -c -{level} {output}/numbers.txt | wc -c) bytes
    extract:
      bytes: 'packed (\d+) bytes'

  - name: slow
    enabled: false
    command: sleep 600

  - name: table
    smeter: [report, "{output}/gzip"]
