import ChatCLI

await runCommandLine()
