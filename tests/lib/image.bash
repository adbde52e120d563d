# The image that `make image` built, and the manifests of deploy/kubernetes. Needs common.bash.
VERSION=$(sed -n 's/^VERSION := //p' "$ROOT/Makefile")
IMAGE=$ROOT/build/nvmescope-$VERSION-image.tar

# unpack_image BUNDLE
unpack_image() {
	mkdir "$1.layout"
	tar -xf "$IMAGE" -C "$1.layout"
	umoci unpack --rootless --image "$1.layout:$VERSION" "$1"
}

# manifest KIND: as JSON. Debian's kubectl, because another may ask the user's cluster for its version.
manifest() {
	"$UNPACKED/usr/bin/kubectl" kustomize "$ROOT/deploy/kubernetes" | yq "select(.kind == \"$1\")"
}
