import { NonRealTimeVAD } from '@ricky0123/vad-web';

/** Gives the clip's length and each stretch of speech, in milliseconds. */
export async function findSpeech(modelURL, clipUrl) {
  const decoder = new OfflineAudioContext(1, 1, 16000);
  const clip = await decoder.decodeAudioData(await (await fetch(clipUrl)).arrayBuffer());
  const detector = await NonRealTimeVAD.new({ modelURL, redemptionMs: 300, preSpeechPadMs: 0 });
  const speech = [];
  for await (const { start, end } of detector.run(clip.getChannelData(0), clip.sampleRate)) {
    speech.push({ start, end });
  }
  return { duration: 1000 * clip.duration, speech };
}
