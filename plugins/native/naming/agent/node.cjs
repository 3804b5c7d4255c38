// NODE_OPTIONS has Node load this before the program. It starts the agent that lies beside it.
// Where that fails, the program runs on, and its compiled code has no names.
try {
  // These are the versions whose v8::JitCodeEvent is known to be as node.c declares it.
  const major = parseInt(process.versions.node, 10);
  if (major >= 14 && major <= 26) {
    // Code must stay at the address under which it is listed.
    require("v8").setFlagsFromString("--no-compact-code-space");
    process.dlopen({ exports: {} }, __dirname + "/agent.so");
  }
} catch (ignored) {}
delete require.cache[__filename];
