package tableformat

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/internal/testkit"
)

var (
	idSchema = formatDeltaStruct("id", "long")
	pathType = arrow.StructOf(newField("path", stringType))
	// checkpointFields are the members of a checkpoint that the tests use.
	checkpointFields = []arrow.Field{
		newField("add", pathType), newField("remove", pathType), newField("sidecar", pathType),
		newField("protocol", arrow.StructOf(newField("minReaderVersion", int32Type))),
		newField("metaData", arrow.StructOf(newField("schemaString", stringType))),
	}
)

func assertLiveFiles(t *testing.T, directory string, version *uint64, expected ...string) {
	t.Helper()
	files, err := listFiles(t, directory, version, time.UTC)
	testkit.RequireNoError(t, err)
	var names []string
	for _, file := range files {
		names = append(names, filepath.Base(file.Path))
	}
	testkit.AssertEqual(t, names, expected)
}

func encodeCheckpoint(t *testing.T, actions string) string {
	t.Helper()
	const format = `[{"protocol": {"minReaderVersion": 3}}, {"metaData": {"schemaString": %q}}, %s]`
	return encodeParquet(t, false, fmt.Sprintf(format, idSchema, actions), checkpointFields...)
}

func TestV2CheckpointsReadTheirSidecars(t *testing.T) {
	const prefix, id = "_delta_log/00000000000000000005.checkpoint", ".80a083e8-7026-4e79-81be-64bd76c43a11"
	const first, second = `{"sidecar": {"path": "first%20part.parquet"}}`, `{"sidecar": {"path": "second.parquet"}}`
	for suffix, checkpoint := range map[string]string{
		id + ".json":    `{"checkpointMetadata": {"version": 5}}` + formatDeltaHeader(idSchema) + first + second,
		id + ".parquet": encodeCheckpoint(t, first+","+second),
		".parquet":      encodeCheckpoint(t, first+","+second),
	} {
		t.Run(suffix, func(t *testing.T) {
			directory := t.TempDir()
			writeSidecar := func(name, actions string) string {
				return testkit.WriteFile(t, directory, "_delta_log/_sidecars/"+name, encodeParquet(t, false, actions, checkpointFields[:2]...))
			}
			testkit.WriteFile(t, directory, prefix+suffix, checkpoint)
			writeSidecar("first part.parquet", `[{"add": {"path": "a"}}, {"remove": {"path": "old"}}, {"add": {"path": "b"}}]`)
			writeSidecar("unreferenced.parquet", `[{"add": {"path": "old"}}]`)
			sidecar := writeSidecar("second.parquet", `[{"add": {"path": "c"}}]`)
			writeCommit(t, directory, 6, `{"remove": {"path": "b"}} {"add": {"path": "d"}}`)
			assertLiveFiles(t, directory, new(uint64(5)), "a", "b", "c")
			assertLiveFiles(t, directory, nil, "a", "c", "d")

			testkit.RequireNoError(t, os.Truncate(sidecar, 0))
			_, err := listFiles(t, directory, nil, time.UTC)
			testkit.AssertErrorContains(t, err, "second.parquet is empty")
			testkit.RequireNoError(t, os.Remove(sidecar))
			_, err = listFiles(t, directory, nil, time.UTC)
			testkit.AssertErrorContains(t, err, "second.parquet", "no such file")
		})
	}
}

func TestLastCheckpointRevealsLostCommits(t *testing.T) {
	directory := t.TempDir()
	writeCommit(t, directory, 0, formatDeltaHeader(idSchema)+`{"add": {"path": "a"}}`)
	writeCommit(t, directory, 1, `{"add": {"path": "b"}}`)
	for _, content := range []string{"", `{"vers`, `{"version": 0}`, `{"version": 1}`} {
		testkit.WriteFile(t, directory, "_delta_log/_last_checkpoint", content)
		assertLiveFiles(t, directory, nil, "a", "b")
	}
	testkit.WriteFile(t, directory, "_delta_log/_last_checkpoint", `{"version": 2, "size": 4}`)
	for _, version := range []*uint64{nil, new(uint64(2))} {
		_, err := listFiles(t, directory, version, time.UTC)
		testkit.AssertErrorContains(t, err, "_last_checkpoint names version 2", "ends at version 1", "table_version")
	}
	assertLiveFiles(t, directory, new(uint64(1)), "a", "b")
	testkit.WriteFile(t, directory, "_delta_log/00000000000000000002.checkpoint.parquet", encodeCheckpoint(t, `{"add": {"path": "c"}}`))
	assertLiveFiles(t, directory, nil, "c")
}

func TestIncompleteCommitsAreErrors(t *testing.T) {
	for content, message := range map[string]string{"": "is empty", "\n": "is empty", `{"remove": {"pa`: "cannot parse"} {
		directory := t.TempDir()
		writeCommit(t, directory, 0, formatDeltaHeader(idSchema)+`{"add": {"path": "a"}}`)
		writeCommit(t, directory, 1, content)
		_, err := listFiles(t, directory, nil, time.UTC)
		testkit.AssertErrorContains(t, err, "00000000000000000001.json", message)
		assertLiveFiles(t, directory, new(uint64(0)), "a")
		testkit.WriteFile(t, directory, "_delta_log/00000000000000000001.checkpoint.parquet", encodeCheckpoint(t, `{"add": {"path": "b"}}`))
		assertLiveFiles(t, directory, nil, "b")
	}
}
