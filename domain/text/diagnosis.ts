/** The word that a diagnosis begins with, such as `AgentDown`. */
export const diagnosisWord = (diagnosis: string | undefined): string | undefined => diagnosis?.split(':')[0];
