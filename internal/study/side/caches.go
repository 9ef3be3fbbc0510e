package side

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/perfcage/perfcage/internal/study/source"
)

// toolCaches are the folders that the sides share though they write to them. Each tool checks an entry against the content
// that it stands for, so no side can be given another's work, and each would be slow without them.
func toolCaches() (folders []string) {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	config, _ := os.UserConfigDir()
	at := func(variable string, byDefault ...string) string {
		if set := filepath.SplitList(os.Getenv(variable)); len(set) > 0 {
			return set[0]
		}
		return filepath.Join(byDefault...)
	}
	gopath, cargo, gradle := at("GOPATH", home, "go"), at("CARGO_HOME", home, ".cargo"), at("GRADLE_USER_HOME", home, ".gradle")
	for _, folder := range []string{
		at("GOCACHE", cache, "go-build"), at("GOMODCACHE", gopath, "pkg", "mod"), gopath + "/pkg/sumdb", config + "/go/telemetry",
		at("npm_config_cache", at("NPM_CONFIG_CACHE", home, ".npm")), at("YARN_CACHE_FOLDER", cache, "yarn"), home + "/.yarn/berry",
		home + "/.local/share/pnpm/store", cache + "/pnpm", at("NODE_COMPILE_CACHE", os.TempDir(), "node-compile-cache"),
		at("PIP_CACHE_DIR", cache, "pip"), at("UV_CACHE_DIR", cache, "uv"),
		cargo + "/registry", cargo + "/git", cargo + "/.package-cache", cargo + "/.package-cache-mutate", cargo + "/.global-cache", cargo + "/.global-cache-journal",
		at("CCACHE_DIR", cache, "ccache"), gradle + "/wrapper", gradle + "/caches/modules-2",
		at("DOCKER_CONFIG", home, ".docker"), home + "/.local/share/containers",
	} {
		if filepath.IsAbs(folder) {
			folders = append(folders, source.RealPath(folder))
		}
	}
	return folders
}

// byProduct matches what runtimes write beside their work, wherever they are: Python's bytecode, which it checks against
// the source next to it, and the JVM's counters.
var byProduct = regexp.MustCompile(`/(__pycache__|hsperfdata_[^/]+)(/|$)`)

// tempFolders are those in which a program makes files for itself alone.
func tempFolders() []string {
	return []string{source.RealPath(os.TempDir()), source.RealPath("/tmp"), source.RealPath("/var/tmp"), "/dev/shm"}
}
