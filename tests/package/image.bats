#!/usr/bin/env bats
# kernels: 6.12
# The image's archive, and the manifests as kustomize builds them. container.bats runs them.
load ../lib/common
load ../lib/prometheus
load ../lib/image

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	prometheus_stop "$BATS_TEST_TMPDIR"
}

@test "skopeo reads it as an OCI archive and as Docker's, and finds the same image" {
	skopeo inspect --config "oci-archive:$IMAGE" >oci.json
	skopeo inspect --config "docker-archive:$IMAGE:localhost/nvmescope:$VERSION" >docker.json
	assert_equal "$(query oci.json '.[0] | [.os, .architecture, .config.Entrypoint]')" '["linux","amd64",["nvmescope"]]'
	assert_equal "$(query docker.json '.[0].rootfs')" "$(query oci.json '.[0].rootfs')"
	# Copying checks every digest.
	skopeo copy --quiet "oci-archive:$IMAGE" dir:copy
}

@test "it holds the portable binary, its licence and the server's user, and nothing else" {
	unpack_image bundle
	cmp bundle/rootfs/usr/bin/nvmescope "$ROOT/build/portable/nvmescope"
	run -0 find bundle/rootfs ! -type d -printf '%P %m\n'
	assert_equal "$(LC_ALL=C sort <<<"$output" | xargs)" \
		'etc/group 644 etc/passwd 644 usr/bin/nvmescope 755 usr/share/doc/nvmescope/LICENSE 644 usr/share/doc/nvmescope/built-from 644'
}

@test "another umask, time zone, locale and moment give the same bytes" {
	"$ROOT/tools/image" "$VERSION" first.tar
	sleep 1
	(umask 077 && TZ=UTC-9 LC_ALL=C.UTF-8 "$ROOT/tools/image" "$VERSION" second.tar)
	cmp first.tar second.tar
}

@test "the DaemonSet names this image, and the PodMonitor selects its pods and port" {
	manifest DaemonSet >objects.json
	manifest PodMonitor >>objects.json
	tar -xOf "$IMAGE" index.json >>objects.json
	# shellcheck disable=SC2016 # jq's
	assert_query objects.json '. as [$set, $monitor, $index] | $set.spec.template as $pod
		| $pod.spec.containers[0].image == $index.manifests[0].annotations["io.containerd.image.name"]
		and $set.metadata.namespace == $monitor.metadata.namespace
		and all($set, $monitor; .spec.selector.matchLabels == $pod.metadata.labels)
		and $monitor.spec.podMetricsEndpoints[0].port == $pod.spec.containers[0].ports[0].name'
}

has_target() {
	prometheus_api . api/v1/targets >targets.json && [[ $(query targets.json '.[0].data.activeTargets | length') == 1 ]]
}

# The target has the labels that the operator gives it before a PodMonitor's own rules. It is not
# scraped, because its first scrape is years away.
@test "Prometheus, with the PodMonitor's rules, labels a target only with the job and the node" {
	manifest PodMonitor | jq '{scrape_configs: [{job_name: "podMonitor/nvmescope/nvmescope/0", scrape_interval: "100y",
		static_configs: [{targets: ["127.0.0.1:0"], labels: {__meta_kubernetes_pod_node_name: "node17",
			job: "nvmescope/nvmescope", namespace: "nvmescope", pod: "nvmescope-x7k2p", container: "exporter", endpoint: "metrics"}}],
		relabel_configs: [.spec.podMetricsEndpoints[0].relabelings[] | with_entries(.key |= gsub("L"; "_l"))]}]}' >prometheus.yml
	prometheus_start . classic
	for _ in {1..300}; do
		! has_target || break
		sleep 0.1
	done
	assert_query targets.json '.[0].data.activeTargets[0].labels == {instance: "node17", job: "nvmescope"}'
}
