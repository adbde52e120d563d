// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "support.h"
#include "sys/cgroup_namer.h"
#include "trace/labels.h"
#include "util/array_size.h"
#include "util/file.h"

#define SHORT_ID "3f2a1b9c0d12"
#define ID SHORT_ID "e4f5a6b7c8d9e0f1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3"
#define OTHER_ID "8618d3540ce713dd59ed0549719643a71dd482c40c21685773e7ac1291b004f5"
#define UID "1544eb37-e4f7-49eb-8cc4-3d01c41be77b"
#define SLICE_UID "1544eb37_e4f7_49eb_8cc4_3d01c41be77b"
#define HASH "9b1f0c2d3e4a5b6c7d8e9f0a1b2c3d4e"
#define POD_SLICE \
	"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" SLICE_UID ".slice"
#define POD_DIR "/kubepods/burstable/pod" UID
#define USER_UNIT "/user.slice/user-1000.slice/user@1000.service"

struct naming {
	const char *path, *name;
};

/* An answer comes in the background if the machine is too busy to give it at once. */
static void await_name(struct cgroup_namer *namer, const char *path, const char *name)
{
	for (int i = 0; i < 6000 && strcmp(cgroup_namer_name(namer, path).text, name) != 0; i++) {
		usleep(10000);
		cgroup_namer_poll(namer);
	}
	assert_string_equal(cgroup_namer_name(namer, path).text, name);
}

static void assert_names(const char *root, const struct naming *namings, size_t count)
{
	const int dir = open(root, O_PATH | O_CLOEXEC);
	struct cgroup_namer *namer = cgroup_namer_new(dir);

	for (size_t i = 0; i < count; i++)
		await_name(namer, namings[i].path, namings[i].name);
	cgroup_namer_free(namer);
	close(dir);
}

static void write_pod(const char *root)
{
	tree_write(root, "var/log/pods/prod_db-0_" UID "/postgres/0.log", "");
	tree_link(root, "var/log/containers/db-0_prod_postgres-" ID ".log", "/nowhere");
}

static void pods_are_named_with_each_runtime_and_driver(void **root)
{
	static const struct naming namings[] = {
		{ POD_SLICE "/cri-containerd-" ID ".scope", "prod/db-0:postgres" },
		{ POD_SLICE "/crio-" ID ".scope", "prod/db-0:postgres" },
		{ POD_SLICE "/crio-" ID ".scope/container", "prod/db-0:postgres" },
		{ POD_SLICE "/crio-conmon-" ID ".scope", "prod/db-0:postgres/conmon" },
		{ "/system.slice/crio-conmon-" ID ".scope", "prod/db-0:postgres/conmon" },
		{ POD_SLICE "/docker-" ID ".scope", "prod/db-0:postgres" },
		{ POD_SLICE, "prod/db-0" },
		{ "/kubepods.slice/kubepods-pod" SLICE_UID ".slice", "prod/db-0" },
		{ "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod" SLICE_UID ".slice",
		  "prod/db-0" },
		{ "/system.slice/containerd.service/kubepods-besteffort-pod" SLICE_UID
		  ".slice:cri-containerd:" ID,
		  "prod/db-0:postgres" },
		{ POD_DIR "/" ID, "prod/db-0:postgres" },
		{ POD_DIR "/crio-" ID, "prod/db-0:postgres" },
		{ POD_DIR "/" ID "/workers", "prod/db-0:postgres/workers" },
		{ POD_DIR "/" OTHER_ID, "prod/db-0:8618d3540ce7" },
		{ "/kubepods/pod" UID, "prod/db-0" },
		{ "/kubepods/burstable/pod" HASH, "kube-system/etcd-node7" },
		{ "/kubepods.slice/kubepods-pod" HASH ".slice", "kube-system/etcd-node7" },
		{ "/kubepods/pod00000000-0000-0000-0000-000000000000", "" },
		{ "/kubepods/burstable", "" },
		{ "/elsewhere/pod" UID, "" },
		{ "/kubepods/pod" UID "0", "" },
	};

	write_pod(*root);
	tree_write(*root, "var/log/pods/kube-system_etcd-node7_" HASH "/etcd/0.log", "");
	tree_write(*root, "var/log/pods/lost+found/x", "");
	assert_names(*root, namings, ARRAY_SIZE(namings));
}

static void a_unit_is_the_first_below_the_slices(void **root)
{
	static const struct naming namings[] = {
		{ "/system.slice/db.service", "db.service" },
		{ "/system.slice/system-ceph\\x2dosd.slice/ceph-osd@3.service",
		  "ceph-osd@3.service" },
		{ "/system.slice/_cpu.service", "cpu.service" },
		{ "/system.slice/db.service/backup", "db.service/backup" },
		{ "/user.slice/user-0.slice/session-4.scope", "session-4.scope" },
		{ USER_UNIT "/app.slice/db.service", "user@1000.service/db.service" },
		{ "/batch/db.service", "" },
		{ "/system.slice", "" },
		{ "/", "" },
		{ "", "" },
		{ "none", "" },
		{ "id:12", "" },
	};

	assert_names(*root, namings, ARRAY_SIZE(namings));
}

static void docker_and_podman_containers_are_named(void **root)
{
	static const struct naming namings[] = {
		{ "/system.slice/docker-" ID ".scope", "docker:web" },
		{ "/docker/" ID, "docker:web" },
		{ "/own-parent/" ID, "docker:web" },
		{ "/docker/" ID "/kubepods/pod" UID, "docker:web/kubepods/pod" UID },
		{ "/default/" OTHER_ID, "container:8618d3540ce7" },
		{ "/machine.slice/libpod-" ID ".scope/container", "podman:cache" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "podman:cache/conmon" },
		{ "/system.slice/cache.service/libpod-payload-" ID, "podman:cache" },
		{ "/libpod_parent/" OTHER_ID "/libpod-" ID, "podman:cache" },
		{ USER_UNIT "/user.slice/libpod-" OTHER_ID ".scope", "podman:once" },
	};

	tree_write(*root, "var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\":\"/web\"}");
	tree_write(*root, "var/lib/docker/containers/" OTHER_ID "/config.v2.json", "{\"Name\":");
	tree_write(*root, "var/lib/containers/storage/overlay-containers/containers.json",
		   "[7,{\"names\":3},{\"id\":\"" ID "\",\"names\":[\"cache\"]}]");
	tree_write(*root, "var/lib/containers/storage/overlay-containers/volatile-containers.json",
		   "[{\"id\":\"" OTHER_ID "\",\"names\":[\"once\"]}]");
	assert_names(*root, namings, ARRAY_SIZE(namings));
}

static void moved_stores_are_found_and_names_are_escaped(void **root)
{
	static const struct naming namings[] = {
		{ "/docker/" ID, "docker:a\\x1b[2J\\x0a\\xc3\\xa9" },
		{ "/libpod_parent/libpod-" ID, "podman:cache" },
	};

	tree_write(*root, "etc/docker/daemon.json",
		   "\xef\xbb\xbf{\"data-root\": \"/srv/docker\"}\r\n");
	tree_write(*root, "srv/docker/containers/" ID "/config.v2.json",
		   "{\"Name\":\"/a\\u001b[2J\\n\\u00e9\"}");
	tree_write(*root, "etc/containers/storage.conf",
		   "[storage]\r\n# graphroot = \"/old\"\r\n\tgraphroot='/srv/podman' # moved\r\n");
	tree_write(*root, "srv/podman/vfs-containers/containers.json",
		   "[{\"id\":\"" ID "\",\"names\":[\"cache\"]}]");
	assert_names(*root, namings, ARRAY_SIZE(namings));
}

static void a_name_that_comes_late_is_found_and_outlasts_its_files(void **root)
{
	const int dir = open(*root, O_PATH | O_CLOEXEC);
	struct cgroup_namer *namer = cgroup_namer_new(dir);
	struct cgroup_identity identity;

	assert_string_equal(cgroup_namer_name(namer, POD_DIR "/" ID).text, "");
	write_pod(*root);
	await_name(namer, POD_DIR "/" ID, "prod/db-0:postgres");
	tree_remove(*root, "var");
	tree_write(*root, "var/log/pods/a_b_" HASH "/c/0.log", "");
	await_name(namer, "/kubepods/pod" HASH, "a/b");
	/* Cgroups that come and go do not push out one that is in use. */
	for (unsigned int i = 0; i < 5000; i++) {
		cgroup_namer_identify(namer, path_of("/kubepods/pod" HASH "/%u", i).text);
		identity = cgroup_namer_identify(namer, POD_DIR "/" ID);
	}
	assert_string_equal(identity.names.container, "postgres");
	assert_string_equal(identity.pod_uid, UID);
	assert_string_equal(identity.container_id, ID);
	cgroup_namer_free(namer);
	close(dir);
}

static void only_kubelets_own_file_names_count(void **unused)
{
	static const char *const others[] = {
		"",
		"_",
		UID,
		"a_b",
		"a_b_",
		"_b_" UID,
		"a_b_c_" UID,
		"a_b_" UID "x",
		"a_b_c-.log",
		"a_b_c-3f2a.log",
		"a_b_-" ID ".log",
		"a_b_c-" ID,
		"a_b_c-" ID ".log.1",
	};
	struct container_entry entry;

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		assert_false(container_entry_of_pod_logs(others[i], &entry));
		assert_false(container_entry_of_log_link(others[i], &entry));
	}
	assert_true(container_entry_of_log_link("a.b_c_side-car-" SHORT_ID "e4.log", &entry));
	assert_string_equal(entry.key, SHORT_ID);
	assert_string_equal(entry.names.container, "side-car");
}

static void add_named_row(struct window *window, const char *path, const char *name)
{
	struct row_key key = { STAGE_DEVICE, .device = "loop0" };

	WRITE(key.owner, "%s", path);
	snapshot_add(&window->snapshot, &key, BY_EVERYTHING, &(struct histogram){ .bytes = 1 });
	cgroup_names_set(&window->cgroup_names, path, name);
}

static void a_restarted_container_is_told_from_its_predecessor(void **unused)
{
	struct window window = { 0 };

	(void)unused;
	add_named_row(&window, POD_DIR "/" ID, "prod/db-0:postgres");
	assert_string_equal(group_label(&window, &window.snapshot.rows[0]->key, BY_CGROUP).text,
			    "prod/db-0:postgres");
	add_named_row(&window, POD_DIR "/" OTHER_ID, "prod/db-0:postgres");
	assert_string_equal(group_label(&window, &window.snapshot.rows[0]->key, BY_CGROUP).text,
			    "prod/db-0:postgres#3f2a1b");
	window_free(&window);
}

static void a_long_sum_keeps_only_the_names_of_its_rows(void **unused)
{
	struct window sum = { 0 }, later = { .snapshot.span_ns = 1 };

	(void)unused;
	add_named_row(&later, "/kept", "kept");
	for (unsigned int i = 0; i < 1000; i++)
		cgroup_names_set(&later.cgroup_names, path_of("/%u", i).text, "gone");
	window_add(&sum, &later);
	assert_string_equal(cgroup_names_find(&sum.cgroup_names, "/kept"), "kept");
	assert_string_equal(cgroup_names_find(&sum.cgroup_names, "/7"), "");
	window_free(&sum);
	window_free(&later);
}

#define TREE_TEST(test) cmocka_unit_test_setup_teardown(test, tree_setup, tree_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(pods_are_named_with_each_runtime_and_driver),
		TREE_TEST(a_unit_is_the_first_below_the_slices),
		TREE_TEST(docker_and_podman_containers_are_named),
		TREE_TEST(moved_stores_are_found_and_names_are_escaped),
		TREE_TEST(a_name_that_comes_late_is_found_and_outlasts_its_files),
		cmocka_unit_test(only_kubelets_own_file_names_count),
		cmocka_unit_test(a_restarted_container_is_told_from_its_predecessor),
		cmocka_unit_test(a_long_sum_keeps_only_the_names_of_its_rows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
