// The commands that a script would run, against those that bash does run.
#include "io/shell/script.hpp"

#include <array>
#include <cstdio>

#include "helpers.hpp"

namespace ranksweep::shell {
namespace {

// Each argument of each `launch`, in brackets.
std::string by_bash(const ScratchFolder& folder, const std::string& script) {
  const std::string path = folder.write("job.sh", "launch() { printf '[%s]' \"$@\"; }; export -f launch\n" + script);
  std::FILE* pipe = popen(("cd \"$(dirname '" + path + "')\" && bash job.sh").c_str(), "r");
  std::array<char, 4096> printed{};
  const std::size_t size = std::fread(printed.data(), 1, printed.size(), pipe);
  EXPECT_EQ(pclose(pipe), 0) << script;
  return {printed.data(), size};
}

std::string launched(const Outcome& outcome) {
  std::string printed;
  for (const Command& command : outcome.commands) {
    for (std::size_t index = 1; command.words[0] == "launch" && index < command.words.size(); ++index)
      printed += "[" + command.words[index] + "]";
  }
  return printed;
}

TEST(Scripts, LaunchWhatBashWould) {
  const ScratchFolder folder;
  const std::string path = folder.write("part.inc", "SHARED=(--from 'a file')\n");
  for (
      const char* script : {
          R"sh(A="x  y"; B='$A'; launch $A "$A" $B a"$A"b "" \$A "q\"r" c\ d)sh",
          R"sh(A=(1 "2 3"); A+=(4); launch ${A[@]} "${A[@]}" "${A[*]}" ${#A[@]} "${A[1]}" "${A[@]:1:1}")sh",
          R"sh(declare -A M=([7b]=32 [70b]=80); S=70b; launch ${M[$S]} ${M[7b]})sh",
          R"sh(N=5; let "N *= 2"; ((N++)); launch $((N * (2 + 1) % 7)) $((2**10 >> 1)) $((N > 3 ? 1 : -1)))sh",
          R"sh(A=6; launch $(expr $A \* 7) `echo a b` "$(echo $(( A / 4 )))")sh",
          R"sh(E=; launch ${U:-1} ${E:-2} "${E-3}" ${V:=4} $V ${V:+5} "${U:+6}")sh",
          R"sh(P=a/b.c.d; launch ${P%.*} ${P%%.*} ${P#*/} ${P/./-} ${P//./-} ${P:2:3} ${P^^} ${#P})sh",
          R"sh(S=13b; case $S in 7b|8b) L=1;; 1?b) L=2;; *) L=3;; esac; launch $L)sh",
          R"sh(A=1; if [ $A -gt 1 ]; then B=x; elif [[ ! -z $A && $A == 2 || $A =~ ^[0-9]$ ]]; then B=y; fi; launch $B)sh",
          R"sh(A=0; B=; [ "$A" = 1 ] && B=on; [ -n "$B" -o $A -eq 0 ] || B=never; ! false && launch "$B")sh",
          R"sh(f() { local A=$1; shift; R="$A-$*"; return; R=no; }; A=outer; f 1 2 3; launch "$R" $A)sh",
          R"sh(for i in 1 2 3 4; do [ $i = 2 ] && continue; [ $i = 4 ] && break; S+="$i "; done; launch $S)sh",
          R"sh(for ((i = 0; i < 3; i++)); do S=$S$i; done; while [ $i -gt 1 ]; do i=$((i - 1)); done; launch $S $i)sh",
          R"sh(A=1; C="launch '$A 2' \$A"; A=3; eval $C; bash -c "launch $A")sh",
          "N=2\ncat > c.txt <<END\nn=$N \\$N\nEND\nA=$(cat <<'END'\n$N\nEND\n)\nlaunch \"$(cat c.txt)\" $A",
          R"sh(source "$(dirname "$0")/part.inc"; (SHARED=lost); launch "${SHARED[@]}")sh",
          "A=(\n  --moe-layer-freq [0]*3+[1]*58\n)\nlaunch \"${A[@]}\"",
      }) {
    EXPECT_EQ(launched(Script(script, path, {}).follow()), by_bash(folder, script)) << script;
  }
}

TEST(Scripts, KeepTheNameOfWhatIsNotKnown) {
  const char* text = "N=$(nvidia-smi -L | wc -l); D=<Specify path>\nlaunch $((N * 2)) $1 x$HOME $D";
  EXPECT_EQ(launched(Script(text, "job.sh", {}).follow()), "[${N}][${1}][x${HOME}][${D}]");
  EXPECT_EQ(launched(Script(text, "job.sh", {{"N", "4"}, {"1", "7b"}}).follow()), "[8][7b][x${HOME}][${D}]");
}

TEST(Scripts, ListEachGuessAndCanTakeItTheOtherWay) {
  Script script("A=1\nif [ \"$LOW\" = 1 ]; then A=2; fi\n[ $A = 0 ] && A=3\nlaunch $A", "job.sh", {});
  const Outcome outcome = script.follow();
  ASSERT_EQ(outcome.guesses.size(), 1);
  EXPECT_EQ(outcome.guesses[0].where + outcome.guesses[0].cause, "job.sh:2${LOW}");
  EXPECT_EQ(launched(outcome) + launched(script.follow(0)), "[1][2]");
}

TEST(Scripts, TakeTheirNodesFromSbatch) {
  EXPECT_EQ(
      launched(
          Script("#SBATCH -N 4 --gres=gpu:a100:8\nlaunch $((SLURM_NNODES * SLURM_GPUS_PER_NODE))", "j", {}).follow()),
      "[32]");
}

TEST(Scripts, RunNothingAndWriteNothing) {
  const ScratchFolder folder;
  const std::string kept = folder.write("kept", "as it was");
  Script("rm " + kept + "; echo x > " + kept + "; A=$(touch " + kept + ".new); eval 'rm " + kept + "'", "job.sh", {})
      .follow();
  EXPECT_EQ(contents_of(kept), "as it was");
  EXPECT_FALSE(std::filesystem::exists(kept + ".new"));
}

TEST(Scripts, PastALimitOrBrokenAreRefused) {
  const auto error_of = [](const char* text) { return input_error_of([=] { Script(text, "job.sh", {}).follow(); }); };
  EXPECT_SAYS(error_of("f() { f; }; f"), "limit of 200 nested");
  EXPECT_SAYS(error_of("A=x; while true; do A=$A$A; done"), "limit of 1 MiB");
  EXPECT_SAYS(error_of("while true; do while true; do :; done; done"), "limit of 100,000 commands");
  EXPECT_SAYS(error_of("A=B; B=A; launch $((A))"), "limit of 400 nested");
  EXPECT_SAYS(error_of("A=1\nif true; then"), "job.sh:2:1: ");
}

}  // namespace
}  // namespace ranksweep::shell
