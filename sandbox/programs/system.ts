/** An operating system and a processor, named as Go names them, since every server here is built with Go. */
export interface System {
  os: string;
  arch: string;
}

export const thisSystem: System = { os: process.platform, arch: process.arch === 'x64' ? 'amd64' : process.arch };
